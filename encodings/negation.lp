% Knowledge of absence: A -> not B makes the items of B redundant in X -> not Y,
% when A holds in cl(X) and Y has all of B. Builds on armstrong.lp.
%
% In:  negative(R,X,Y)      rule R is X -> not Y
% Out: redundant_item(R,Z)

premise(X) :- negative(R,X,Y), negated(_).

% The values that a wildcard could bring from X are there from the start.
context(X) :- premise(X).
start(X,A) :- premise(X), member(X,A).

denial(X,I)     :- premise(X), fires(X,I), negated(I).
denies(X,I,B)   :- denial(X,I), right(I,B).
disputes(R,Y,I) :- negative(R,X,Y), member(Y,B), denies(X,I,B).

redundant_item(R,Z) :- disputes(R,Y,I), right(I,Z), member(Y,B) : right(I,B).
