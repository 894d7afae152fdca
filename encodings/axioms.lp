% Armstrong's three axioms, applied literally to every pair of sets. It stands alone, as the yardstick
% for armstrong.lp. The work grows as 8^items, so it is for a handful of plain items, with no wildcards.
%
% A set is a number whose bit A is on when it has item A; `?` is union and `&` intersection.
%
% In:  items                the number of items, 0 to items - 1
%      implication(I,S), left(I,P,A), right(I,A), negated(I)  as in statements.lp
% Out: implies(X,Y)         X -> Y follows from the knowledge

#const items = 5.
#defined implication/2. #defined left/3. #defined right/2. #defined negated/1.

set(0..2**items-1).

implies(X,Y) :- implication(I,S), not negated(I),
                X = #sum { 2**A : left(I,P,A) }, Y = #sum { 2**A : right(I,A) }.

% Reflexivity: a set implies each of its subsets.
implies(X,Y) :- set(X), set(Y), X & Y = Y.

% Augmentation: the same items may join both sides.
implies(X ? Z, Y ? Z) :- implies(X,Y), set(Z).

% Transitivity.
implies(X,Z) :- implies(X,Y), implies(Y,Z).
