% What a single implication says about an item set, with no chaining.
%
% In:  matched(S)      item set S is to be matched against the knowledge
%      member(S,Z)     item Z is in it
% Out: applies(S,I)    the left side of I holds in S
%      follows(S,I,Z)  I gives the item Z of S, and its left side holds in S - Z

#defined member/2.

present(S,Z) :- matched(S), member(S,Z).
present(S,W) :- present(S,V), value(W,V).

within(S,root) :- matched(S).
within(S,N)    :- present(S,A), first(A,N).
within(S,M)    :- within(S,N), edge(N,A,M), present(S,A).
applies(S,I)   :- within(S,N), ends(N,I), not negated(I).

% No item that I gives stands on its left, but a wildcard there may rest on that very item.
circular(I,Z) :- gives(I,Z), value(W,Z), needs(I,W).
has_other_value(S,Z) :- circular(_,Z), member(S,Z), value(W,Z), member(S,V), value(W,V), V != Z.

follows(S,I,Z) :- applies(S,I), gives(I,Z), member(S,Z), not circular(I,Z).
follows(S,I,Z) :- applies(S,I), circular(I,Z), has_other_value(S,Z).
