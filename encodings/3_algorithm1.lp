% The KBR paper's Algorithm 1, plainly. R is X -> Y, with the union U. Facts: docs/verifying.md.
#defined implication/2. #defined left/3. #defined right/2. #defined negated/1. #defined member/2.

% Any item of the rule follows from the others.
redundant_item(R,Z) :- rule(R,X,Y,U), member(U,Z), has(closure(U,Z),Z).
asked(U,Z)          :- rule(R,X,Y,U), member(U,Z).

% The closure of S less Z: a statement whose left side holds adds its right side.
has(closure(S,Z),A)   :- asked(S,Z), member(S,A), A != Z.
fires(closure(S,Z),I) :- asked(S,Z), implication(I,_), not negated(I), has(closure(S,Z),A) : left(I,_,A).
has(C,A)              :- fires(C,I), right(I,A).
