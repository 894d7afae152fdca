% The criterion `definition4`: the four conditions of the paper's Definition 4. Builds on one_step.lp.
%
% In:  rule(R,X,Y,U)         rule R is X -> Y, and the set U is their union
%      cite                  name the implications; without it they are all called `some`
% Out: condition(R,N,I,J,Z)  by condition N and implication I (then J, for condition 2), Z is redundant
%      redundant_item(R,Z)

#defined cite/0.

% 1. Part of the conclusion is known.
condition(R,1,I,I,Z) :- rule(R,X,Y,U), member(Y,Z), yields(X,I,Z).

% 2. The conclusion follows in two steps.
condition(R,2,I,J,Z) :- two_steps(R,Y,I,J), member(Y,Z).

% 3. One condition follows from the others.
condition(R,3,I,I,Z) :- rule(R,X,Y,U), repeats(X,I,Z).

% 4. One part of the conclusion follows from another.
condition(R,4,I,I,Z) :- rule(R,X,Y,U), repeats(Y,I,Z).

redundant_item(R,Z) :- condition(R,N,I,J,Z).

% Of X -> not Y, only the conditions can repeat each other.
redundant_item(R,Z) :- negative(R,X,Y), repeats(X,I,Z).

matched(X) :- rule(R,X,Y,U).
matched(Y) :- rule(R,X,Y,U).
matched(X) :- negative(R,X,Y).

% A verdict needs only one implication of a kind. Merging their names saves an atom for each of the rest.
called(I,I)    :- implication(I,S), cite.
called(I,some) :- implication(I,S), not cite.

yields(S,Name,Z)  :- applies(S,I), gives(I,Z), called(I,Name).
repeats(S,Name,Z) :- follows(S,I,Z), called(I,Name).

% J gives all of Y.
conclusion(Y) :- rule(R,X,Y,U).
touches(Y,J)  :- conclusion(Y), member(Y,Z), gives(J,Z).
misses(Y,J)   :- touches(Y,J), member(Y,Z), not gives(J,Z).
covers(Y,J)   :- touches(Y,J), not misses(Y,J).

% The left side of J holds in the news of I, given the values that a wildcard borrows from the rule.
offers(I,A) :- gives(I,A).
offers(I,W) :- news(I,V), value(W,V).
offered(I,root) :- applies(_,I).
offered(I,N)    :- offered(I,root), offers(I,A), first(A,N).
offered(I,M)    :- offered(I,N), edge(N,A,M), offers(I,A).
enables(I,J)    :- offered(I,N), ends(N,J).
borrows(I,J,V)  :- enables(I,J), needs(J,V), value(_,V), not news(I,V).

two_steps(R,Y,First,Second) :- rule(R,X,Y,U), covers(Y,J), enables(I,J), applies(X,I),
                               called(I,First), called(J,Second), member(U,V) : borrows(I,J,V).
