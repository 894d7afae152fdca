% Why each atom is in one closure, that of the context `query`. Builds on armstrong.lp.
%
% The grounder cannot derive fires(query,I) before the left side of I holds, so the order in which it
% derived those atoms is an order in which the implications can fire. This part is grounded second,
% with that order as facts.
%
% In:  fired(I,T)       I was the T-th implication to fire
%      goal(A)          A is to be derived
% Out: addition(T,A,I)  A joined the closure by I, the T-th to fire
%      step(T,I)        I is needed for the goals
%      unreached(A)     goal A is not in the closure

#program derivation.
#defined fired/2. #defined goal/1.

adds(T,A) :- fired(I,T), asserts(I,A).
adds(T,V) :- adds(T,W), brings(query,W,V).

added(A)        :- adds(T,A), not start(query,A).
added_at(A,T)   :- added(A), T = #min { U : adds(U,A) }.
addition(T,A,I) :- added_at(A,T), fired(I,T).

% A wildcard holds as soon as it is determined or has a value, whichever comes first.
meets(T,A) :- adds(T,A).
meets(T,W) :- adds(T,V), value(W,V).
given(A)   :- start(query,A).
given(W)   :- start(query,V), value(W,V).
met(A)     :- meets(T,A), not given(A).
met_at(A,T) :- met(A), T = #min { U : meets(U,A) }.

needed(A) :- goal(A).
step(T,I) :- needed(A), met_at(A,T), fired(I,T).
needed(A) :- step(T,I), needs(I,A).

unreached(A) :- goal(A), not holds(query,A).
