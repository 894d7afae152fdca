% The reference for what kbr adds to every criterion: statements with `not`, and links. Builds on 0_terms.lp.

#defined link/2. #defined end/3. #defined open/1.

% X -> not Y is redundant when cl(X + Y) has all of A and B for some A -> not B, and Y leads to one of those.
closing(both(R),X) :- negative(R,X,Y).
in(both(R),A)      :- negative(R,X,Y), member((X;Y),A).
mentions(I,A)      :- needs(I,A).
mentions(I,A)      :- right(I,A).
leads(R,A) :- negative(R,X,Y), negated(I), mentions(I,A), has(both(R),B) : mentions(I,B).
leads(R,A) :- leads(R,B), fires(both(R),I), asserts(I,B), needs(I,A).
leads(R,V) :- leads(R,W), value(W,V), in(both(R),V).
redundant_item(R,Z) :- negative(R,X,Y), member(Y,Z), leads(R,Z).

% A link removes the rules with one item a side, one from each of its ends.
pair(R,A,B) :- rule(R,X,Y,U), member(X,A), member(Y,B), #count { Z : member(U,Z) } = 2.
redundant_item(R,B) :- pair(R,A,B), end(L,N,A), end(L,3-N,B).
redundant_item(R,B) :- pair(R,A,B), end(L,1,(A;B)), open(L).
