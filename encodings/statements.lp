% The knowledge, arranged for matching. Every other encoding but axioms.lp builds on this one.
%
% In:  implication(I,S)  implication I is one direction and one alternative of statement S,
%                        or of none if S is -1
%      left(I,P,A)       atom A stands at position P = 1, 2, ... on its left
%      right(I,A)        atom A stands on its right
%      negated(I)        it reads: left -> not right
%      value(W,V)        item V is a value of the attribute whose wildcard is the atom W
%      member(S,Z)       item Z is in item set S
%      retracted(S)      statement S is left out (minimal.lp)
% Out: first(A,N), edge(N,A,M), ends(N,I)  the left sides as a trie
%      asserts(I,A)      I puts atom A into a closure
%      news(I,A)         the same, less the atoms of its own left side
%      stands_for(S,A,Z) atom A is the item Z of S, or its wildcard

#defined implication/2. #defined left/3. #defined right/2.
#defined negated/1. #defined value/2. #defined member/2. #defined retracted/1.

% A node of the trie is a prefix of a left side. Equal prefixes are equal terms, so each is matched once.
prefix(I,0,root)    :- implication(I,S).
prefix(I,P+1,(N,A)) :- prefix(I,P,N), left(I,P+1,A).

% Edges from the root stand apart: they are found from an atom, and the others from a node.
first(A,(root,A)) :- left(I,1,A).
edge(N,A,(N,A))   :- prefix(I,P,(N,A)), P > 1.
ends(N,I)         :- prefix(I,P,N), not left(I,P+1,_), implication(I,S), not retracted(S).

needs(I,A)   :- left(I,P,A).
asserts(I,A) :- right(I,A), not negated(I).
news(I,A)    :- asserts(I,A), not needs(I,A).

% A wildcard meets its values only within a set, since an attribute can have thousands.
stands_for(S,Z,Z) :- member(S,Z).
stands_for(S,W,V) :- member(S,V), value(W,V).
wildcard(W)       :- value(W,V).
