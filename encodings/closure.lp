% The criterion `closure`: X -> Y is redundant when some item of X is in D(X),
% or some item of Y is in D(X + Y). Builds on determined.lp.
%
% In:  rule(R,X,Y,U)        rule R is X -> Y, and the set U is their union
% Out: redundant_item(R,Z)

examined(X) :- rule(R,X,Y,U).
examined(U) :- rule(R,X,Y,U).

redundant_item(R,Z) :- rule(R,X,Y,U), determined(X,Z).
redundant_item(R,Z) :- rule(R,X,Y,U), determined(U,Z), member(Y,Z).
