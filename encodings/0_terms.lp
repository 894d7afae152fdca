% What the three reference encodings share. They are slow and plain, to be read beside the paper.
% docs/verifying.md describes the facts. in(C,A) says that the set or closure C has the atom A.

#defined implication/2. #defined left/3. #defined right/2. #defined negated/1. #defined value/2.
#defined member/2. #defined rule/4. #defined negative/3. #defined closing/2.

positive(I)     :- implication(I,S), not negated(I).
needs(I,A)      :- left(I,P,A).
asserts(I,A)    :- positive(I), right(I,A).
conditions(R,X) :- rule(R,X,Y,U).
conditions(R,X) :- negative(R,X,Y).

% On a left side, any value meets a wildcard.
has(C,A) :- in(C,A).
has(C,W) :- in(C,V), value(W,V).

% The closure C: a statement whose left side holds adds its right side, and for a wildcard the values in S.
fires(C,I) :- closing(C,S), positive(I), has(C,A) : needs(I,A).
in(C,A)    :- fires(C,I), asserts(I,A).
in(C,V)    :- fires(C,I), asserts(I,W), closing(C,S), value(W,V), member(S,V).
