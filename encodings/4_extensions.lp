% What kbr's language adds to the paper's: wildcards, `not`, rival values and links. Each of the three files
% before this one stands alone on plain statements and rules. Loaded beside one of them, this only adds to it.
% A negated condition needs nothing here: it is an atom, which implications give like any other.
#defined value/2. #defined negative/3. #defined link/2. #defined end/3. #defined open/1. #defined opposed/1.
#defined fires/2. #defined place/4.

% On a left side, any value meets a wildcard. On a right side, it brings the values under test.
has(C,W)            :- has(C,V), value(W,V).
has(closure(S,Z),V) :- fires(closure(S,Z),I), right(I,W), value(W,V), member(S,V).
gives(I,R,V)        :- gives(I,R,W), value(W,V), rule(R,X,Y,U), member(U,V), not left(I,_,V).

% The conditions of X -> not Y are judged as those of a rule that concludes nothing.
rule(R,X,nothing,X) :- negative(R,X,Y).

% It is also redundant when cl(X + Y) has all of A and B for some A -> not B, and Y leads to one of those.
has(both(R),A)   :- negative(R,X,Y), member((X;Y),A).
fires(both(R),I) :- negative(R,X,Y), implication(I,_), not negated(I), has(both(R),A) : left(I,_,A).
has(both(R),A)   :- fires(both(R),I), right(I,A).
mentions(I,A)    :- negated(I), left(I,_,A).
mentions(I,A)    :- negated(I), right(I,A).
leads(R,A)       :- negative(R,X,Y), mentions(I,A), has(both(R),B) : mentions(I,B).
% Two values of a column that has one value in a row cannot meet either, unless their places overlap.
leads(R,(A;B))   :- has(both(R),A), has(both(R),B), place(A,K,_,Last), place(B,K,First,_), Last < First.
leads(R,A)       :- leads(R,B), fires(both(R),I), right(I,B), left(I,_,A).
leads(R,V)       :- leads(R,W), value(W,V), has(both(R),V).
redundant_item(R,Z) :- negative(R,X,Y), member(Y,Z), leads(R,Z).

% A link removes the rules with one item a side, one from each of its ends.
pair(R,A,B)         :- rule(R,X,Y,U), member(X,A), member(Y,B), #count { Z : member(U,Z) } = 2.
redundant_item(R,B) :- pair(R,A,B), end(L,N,A), end(L,3-N,B), not opposed(L).
redundant_item(R,B) :- pair(R,A,B), end(L,1,(A;B)), open(L).

% A link by `~ not` removes the negative rules likewise.
redundant_item(R,B) :- negative(R,X,Y), member(X,A), member(Y,B), #count { Z : member((X;Y),Z) } = 2,
                       end(L,N,A), end(L,3-N,B), opposed(L).
