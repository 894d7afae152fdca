% Knowledge of absence. A -> not B says that the items of A and B never all meet. Nor do two values of a
% column that has one value in a row. So X -> not Y is redundant when such items do meet in cl(X + Y), and
% an item of Y leads to one of them. Builds on armstrong.lp.
%
% In:  negative(R,X,Y)        rule R is X -> not Y
%      place(A,K,First,Last)  A takes these places on the scale of the one-valued column K
% Out: redundant_item(R,Z)

#defined place/4.

% The values that a wildcard could bring from the rule are there from the start.
can_clash        :- #count { 1 : negated(_); 1 : place(_,_,_,_) } > 0.
supposed((X,Y))  :- negative(R,X,Y), can_clash.
context(C)       :- supposed(C).
start((X,Y),A)   :- supposed((X,Y)), member((X;Y),A).

violated(C,I) :- supposed(C), fires(C,I), negated(I), holds(C,B) : right(I,B).

% Two values of one column clash if they have no place in common.
takes_places(C,K,A,First,Last) :- supposed(C), holds(C,A), place(A,K,First,Last).
clash(C,A,B) :- takes_places(C,K,A,_,Last), takes_places(C,K,B,First,_), Last < First.

involved(C,A) :- clash(C,A,B).
involved(C,B) :- clash(C,A,B).
involved(C,A) :- violated(C,I), needs(I,A).
involved(C,A) :- violated(C,I), right(I,A).
involved(C,A) :- feeds(C,I), needs(I,A).
involved(C,V) :- involved(C,W), value(W,V), holds(C,V).
feeds(C,I)    :- involved(C,A), asserts(I,A), fires(C,I).

redundant_item(R,Z) :- negative(R,X,Y), member(Y,Z), involved((X,Y),Z).
