% Knowledge of absence: A -> not B makes the items of B redundant in X -> not Y,
% when A holds in cl(X) and Y has all of B. Builds on armstrong.lp.
%
% In:  negative(R,X,Y)      rule R is X -> not Y
% Out: redundant_item(R,Z)

premise(X) :- negative(R,X,Y), negated(_).

context(X)   :- premise(X).
start(X,A)   :- premise(X), member(X,A).
testing(X,X) :- premise(X).

denies(X,I,B)   :- premise(X), fires(X,I), negated(I), right(I,B).
disputes(R,Y,I) :- negative(R,X,Y), member(Y,B), denies(X,I,B).

redundant_item(R,Z) :- disputes(R,Y,I), right(I,Z), member(Y,B) : right(I,B).
