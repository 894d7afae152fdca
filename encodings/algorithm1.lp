% The criterion `algorithm1`, the paper's Algorithm 1: X -> Y is redundant when
% some item is in D(X + Y). Builds on determined.lp.
%
% In:  rule(R,X,Y,U)        rule R is X -> Y, and the set U is their union
% Out: redundant_item(R,Z)

examined(U) :- rule(R,X,Y,U).

redundant_item(R,Z) :- rule(R,X,Y,U), determined(U,Z).
