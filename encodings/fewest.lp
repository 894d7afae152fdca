% A smallest set of statements by which one of several item sets leads to some goals.
% `kbr check` asks this about a contradiction. Builds on armstrong.lp.
%
% In:  candidate(K), holds_at_first(K,A)  the item sets K = 0, 1, ..., and their atoms
%      goal(A)                            atom A must be in the closure
%      required(S)                        statement S is in the set anyway
% Out: used(S), chosen(K)

#defined holds_at_first/2. #defined goal/1. #defined required/1.

usable(S)    :- implication(I,S), S >= 0.
{ used(S) }  :- usable(S).
used(S)      :- required(S).
retracted(S) :- usable(S), not used(S).

{ chosen(K) : candidate(K) } = 1.
context(query).
start(query,A) :- chosen(K), holds_at_first(K,A).

:- goal(A), not holds(query,A).

% Of sets that need equally few statements, the earliest is taken.
#minimize { 1@2,S : used(S); K@1 : chosen(K) }.
