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

addition(T,A,I) :- adds(Some,A), not start(query,A), T = #min { U : adds(U,A) }, fired(I,T).

% A wildcard holds as soon as it is determined or has a value, whichever comes first.
meets(T,A) :- adds(T,A).
meets(T,W) :- adds(T,V), value(W,V).
given(A)   :- start(query,A).
given(W)   :- start(query,V), value(W,V).
earliest(A,T) :- meets(Some,A), not given(A), T = #min { U : meets(U,A) }.

needed(A) :- goal(A).
step(T,I) :- needed(A), earliest(A,T), fired(I,T).
needed(A) :- step(T,I), needs(I,A).

unreached(A) :- goal(A), not holds(query,A).
