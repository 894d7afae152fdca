% The reference for `closure`: X -> Y is redundant when an item of X follows from the rest of X,
% or an item of Y from the rest of X and Y. It builds on 0_terms.lp, and on no fast encoding.

redundant_item(R,Z) :- conditions(R,X), member(X,Z), in(rest(X,Z),Z).
redundant_item(R,Z) :- rule(R,X,Y,U),   member(Y,Z), in(rest(U,Z),Z).

% cl(S - Z), with S under test.
closing(rest(X,Z),X) :- conditions(R,X), member(X,Z).
closing(rest(U,Z),U) :- rule(R,X,Y,U),   member(Y,Z).
in(rest(S,Z),A)      :- closing(rest(S,Z),S), member(S,A), A != Z.
