% What a single implication says about an item set, with no chaining.
%
% In:  matched(S)       item set S is to be matched against the knowledge
% Out: applies(S,I)     the left side of I holds in S
%      proposes(S,I,A)  and atom A is among its news
%      follows(S,I,Z)   I gives the item Z of S, and its left side holds in S - Z

present(S,A) :- matched(S), stands_for(S,A,Z).

within(S,root) :- matched(S).
within(S,N)    :- present(S,A), first(A,N).
within(S,M)    :- within(S,N), edge(N,A,M), present(S,A).

applies(S,I)    :- within(S,N), ends(N,I), not negated(I).
proposes(S,I,A) :- applies(S,I), news(I,A).

follows(S,I,Z) :- proposes(S,I,A), stands_for(S,A,Z), not needs(I,Z), not circular(I,Z).

% In [a].[*] -> [a].[1], the left side must hold by another value than the one that it gives.
circular(I,Z)  :- news(I,Z), value(W,Z), needs(I,W).
follows(S,I,Z) :- proposes(S,I,Z), circular(I,Z), member(S,Z), value(W,Z), stands_for(S,W,V), V != Z.
