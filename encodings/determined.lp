% D(S) = { Z in S : Z is in cl(S - Z) }, once for each item set however many rules share it.
% Builds on one_step.lp and armstrong.lp.
%
% In:  examined(S)      D(S) is wanted
% Out: determined(S,Z)  Z is in D(S)

% Most often one implication settles it.
matched(S)      :- examined(S).
direct(S,Z)     :- follows(S,I,Z).
determined(S,Z) :- direct(S,Z).

% Otherwise Z has a chance only if some implication concludes it.
concluded(A)   :- asserts(I,A).
undecided(S,Z) :- examined(S), stands_for(S,A,Z), concluded(A), not direct(S,Z).

% Where that leaves several items, one closure of S rules out those that nothing firing there concludes.
screened(S)    :- undecided(S,Z), undecided(S,Other), Z < Other.
context(S)     :- screened(S).
start(S,A)     :- screened(S), member(S,A).
fired_in(S,I)  :- screened(S), fires(S,I).
concludes(S,A) :- fired_in(S,I), asserts(I,A).
candidate(S,Z) :- concludes(S,A), stands_for(S,A,Z), undecided(S,Z).
candidate(S,Z) :- undecided(S,Z), not screened(S).

% Each candidate gets the closure that the definition asks for.
context(without(S,Z))   :- candidate(S,Z).
start(without(S,Z),A)   :- candidate(S,Z), member(S,A), A != Z.
testing(without(S,Z),S) :- candidate(S,Z).
determined(S,Z)         :- candidate(S,Z), holds(without(S,Z),Z).

% Both criteria that use D judge the conditions of X -> not Y by D(X).
examined(X)         :- negative(R,X,Y).
redundant_item(R,Z) :- negative(R,X,Y), determined(X,Z).
