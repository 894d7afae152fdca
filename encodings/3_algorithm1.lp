% The reference for `algorithm1`, the KBR paper's Algorithm 1: X -> Y is redundant when any of its items
% follows from the others. It builds on 0_terms.lp, and on no fast encoding.

redundant_item(R,Z) :- tested(R,S), member(S,Z), in(rest(S,Z),Z).

tested(R,U) :- rule(R,X,Y,U).
tested(R,X) :- negative(R,X,Y).

% cl(S - Z), with S under test.
closing(rest(S,Z),S) :- tested(R,S), member(S,Z).
in(rest(S,Z),A)      :- closing(rest(S,Z),S), member(S,A), A != Z.
