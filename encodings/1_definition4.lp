% The reference for `definition4`: one rule for each condition of the KBR paper's Definition 4.
% X -> Y is the rule, and the statement I is X' -> Y'. It builds on 0_terms.lp, and on no fast encoding.

% Z is in Y', and not in X'. A wildcard in Y' stands for the rule's own value.
gives(I,R,Z) :- tested(R,U), asserts(I,Z), not needs(I,Z).
gives(I,R,V) :- tested(R,U), asserts(I,W), not needs(I,W), value(W,V), member(U,V), not needs(I,V).

% X' lies in the set S less Z, or in Y' of another statement.
applies(I,S,Z) :- positive(I), rest(S,Z), has(rest(S,Z),A) : needs(I,A).
in(rest(S,Z),A)   :- rest(S,Z), member(S,A), A != Z.
in(given(I,R),A)  :- gives(I,R,A).
rest(S,Z)         :- member(S,Z).
rest(X,nothing)   :- rule(R,X,Y,U).

% 1. X' is in X, and Y' meets Y.
redundant_item(R,Z) :- rule(R,X,Y,U), applies(I,X,nothing), gives(I,R,Z), member(Y,Z).
% 2. X' is in X, and a statement X" -> Y" has X" in Y' and Y in Y".
redundant_item(R,Z) :- rule(R,X,Y,U), applies(I,X,nothing), positive(J), member(Y,Z), gives(J,R,Z),
                       has(given(I,R),A) : needs(J,A); gives(J,R,B) : member(Y,B).
% 3. X' is in X, and Y' meets X. This one holds of X -> not Y too.
redundant_item(R,Z) :- conditions(R,X), member(X,Z), applies(I,X,Z), gives(I,R,Z).
% 4. X' is in Y, and Y' meets Y.
redundant_item(R,Z) :- rule(R,X,Y,U), member(Y,Z), applies(I,Y,Z), gives(I,R,Z).

tested(R,U) :- rule(R,X,Y,U).
tested(R,X) :- negative(R,X,Y).
