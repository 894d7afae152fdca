% The closure of a set under Armstrong's axioms, in any number of contexts at once.
% axioms.lp applies the axioms literally, and reaches the same closures far more slowly.
%
% In:  context(C)    a closure is wanted
%      start(C,A)    of the set with these atoms
%      testing(C,T)  and a wildcard on the right takes its values from the item set T
% Out: holds(C,A)    item A is in the closure, or wildcard A holds on a left side
%      fires(C,I)    the left side of implication I holds in the closure

#defined context/1. #defined start/2. #defined testing/2.

% Reflexivity: a set implies its own items.
holds(C,A) :- start(C,A).

% Augmentation and transitivity: a set that implies a left side implies the right side too.
fires(C,I) :- reached(C,N), ends(N,I).
holds(C,A) :- fires(C,I), asserts(I,A).

% A left side holds when a walk down the trie reaches its end.
% With `awaits` between the steps, a new atom costs a look-up and not a scan of the closure.
reached(C,root) :- context(C).
reached(C,N)    :- holds(C,A), first(A,N).
awaits(C,A,M)   :- reached(C,N), edge(N,A,M).
reached(C,M)    :- awaits(C,A,M), holds(C,A).

% On the left, any value will do for a wildcard. On the right, it brings the values under test.
holds(C,W)    :- holds(C,V), value(W,V).
holds(C,V)    :- marked(C,W), brings(C,W,V).
marked(C,W)   :- fires(C,I), marks(I,W).
marks(I,W)    :- asserts(I,W), wildcard(W).
brings(C,W,V) :- testing(C,T), stands_for(T,W,V), W != V.
