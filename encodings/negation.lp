% Knowledge of absence. A -> not B says that the items of A and B never all meet, so X -> not Y is
% redundant when they do meet in cl(X + Y), and an item of Y leads to one of them. Builds on armstrong.lp.
%
% In:  negative(R,X,Y)      rule R is X -> not Y
% Out: redundant_item(R,Z)

% The values that a wildcard could bring from the rule are there from the start.
supposed((X,Y))  :- negative(R,X,Y), negated(_).
context(C)       :- supposed(C).
start((X,Y),A)   :- supposed((X,Y)), member((X;Y),A).

violated(C,I) :- supposed(C), fires(C,I), negated(I), holds(C,B) : right(I,B).

involved(C,A) :- violated(C,I), needs(I,A).
involved(C,A) :- violated(C,I), right(I,A).
involved(C,A) :- feeds(C,I), needs(I,A).
involved(C,V) :- involved(C,W), value(W,V), holds(C,V).
feeds(C,I)    :- involved(C,A), asserts(I,A), fires(C,I).

redundant_item(R,Z) :- negative(R,X,Y), member(Y,Z), involved((X,Y),Z).
