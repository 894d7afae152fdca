% The KBR paper's Definition 4, to be read beside it. R is X -> Y, and I is X' -> Y'. Facts: docs/verifying.md.
#defined implication/2. #defined left/3. #defined right/2. #defined negated/1. #defined member/2.
known(I)            :- implication(I,S), not negated(I).
gives(I,R,Z)        :- rule(R,X,Y,U), known(I), right(I,Z), not left(I,_,Z).  % Z is in Y', and not in X'
has(given(I,R),Z)   :- gives(I,R,Z).
has(S,A)            :- member(S,A).
has(without(S,Z),A) :- member(S,Z), member(S,A), A != Z.
% 1. X' is in X, and Y' meets Y.
redundant_item(R,Z) :- rule(R,X,Y,U), member(Y,Z), gives(I,R,Z), has(X,A) : left(I,_,A).
% 2. X' is in X, and a statement J, X" -> Y", has X" in Y' and Y in Y".
redundant_item(R,Z) :- rule(R,X,Y,U), member(Y,Z), gives(J,R,Z), known(I), has(X,A) : left(I,_,A);
                       has(given(I,R),B) : left(J,_,B); gives(J,R,C) : member(Y,C).
% 3. X' is in X, and Y' meets the rest of X.
redundant_item(R,Z) :- rule(R,X,Y,U), member(X,Z), gives(I,R,Z), has(without(X,Z),A) : left(I,_,A).
% 4. X' is in Y, and Y' meets the rest of Y.
redundant_item(R,Z) :- rule(R,X,Y,U), member(Y,Z), gives(I,R,Z), has(without(Y,Z),A) : left(I,_,A).
