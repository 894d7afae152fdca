% Which sequential patterns and rules the laws about order make redundant. This file stands by itself.
%
% In:  holds_within(L,B)        plain law L gives B within a step,
%      needs(L,A)               once the step has every such A
%      order(L,D,A,B)           by law L, each A has a B in direction D: later or earlier
%      bound(L,K,N)             and at most N away, in the measure K: steps or time
%      limit(K,N)               the run limits each gap to N in the measure K
%      member(S,A)              step S holds item A
%      step(P,I,S)              step I of pattern P is S, counting from 1
%      length(P,N)              P has N steps
%      rule(P)                  P is a rule, which concludes its last step
%      stated(L,N)              statement L is a rule of N steps,
%      stated_step(L,I,S)       whose step I is S
% Out: redundant(P)

#defined holds_within/2. #defined needs/2. #defined order/4. #defined bound/3. #defined limit/2.
#defined member/2. #defined step/3. #defined length/2. #defined rule/1.
#defined stated/2. #defined stated_step/3.

% What a place is sure to hold. It is a whole step, a step less one item, or the place of a promised item.
has(whole(S),A)   :- member(S,A).
has(less(S,B),A)  :- member(S,A), member(S,B), A != B.
has(promised(B),B) :- order(_,_,_,B).
place(C) :- has(C,_).
has(C,B) :- place(C), holds_within(L,B), has(C,A) : needs(L,A).

% What a law uses of each limit. A law that sets no bound in a limited measure has no cost, and is of no use.
measure(steps;time).
cost(L,K,N) :- order(L,_,_,_), limit(K,_), bound(L,K,N).
cost(L,K,0) :- order(L,_,_,_), measure(K), not limit(K,_).
most(K,N)   :- limit(K,N).
most(K,0)   :- measure(K), not limit(K,_).

% Laws of one direction chain, and their costs add.
hop(C,D,B,G,T) :- order(L,D,A,B), has(C,A), cost(L,steps,G), cost(L,time,T).
reaches(S,D,B,G,T) :- hop(whole(S),D,B,G,T), most(steps,M), most(time,N), G <= M, T <= N.
reaches(S,D,B,G+H,T+U) :- reaches(S,D,A,G,T), hop(promised(A),D,B,H,U),
                          most(steps,M), most(time,N), G+H <= M, T+U <= N.

% Step V follows from step S if V is one item that is sure to be at a place which S reaches.
several(S) :- member(S,A), member(S,B), A < B.
follows(S,D,V) :- reaches(S,D,B,_,_), has(promised(B),A), member(V,A), not several(V).

% An item follows from the others of its step.
redundant(P) :- step(P,_,S), member(S,A), has(less(S,A),A).

% The last step follows from the one before. For a rule, the conclusion is known.
redundant(P) :- length(P,N), step(P,N-1,S), step(P,N,V), follows(S,later,V).

% The first step follows from the second. A rule must keep a condition.
redundant(P) :- step(P,1,V), step(P,2,S), follows(S,earlier,V), not rule(P).
redundant(P) :- step(P,1,V), step(P,2,S), follows(S,earlier,V), step(P,3,_).

% A statement says the very rule, under the very limits.
unlike(L) :- stated(L,_), bound(L,K,N), not limit(K,N).
unlike(L) :- stated(L,_), limit(K,N), not bound(L,K,N).
redundant(P) :- rule(P), length(P,N), stated(L,N), not unlike(L), step(P,I,S) : stated_step(L,I,S).
