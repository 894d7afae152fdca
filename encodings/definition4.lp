% The criterion `definition4`: the four conditions of the paper's Definition 4. Builds on one_step.lp.
%
% In:  rule(R,X,Y,U)         rule R is X -> Y, and the set U is their union
%      cite                  name the implications; without it they are all called `some`
% Out: condition(R,N,I,J,Z)  by condition N and implication I (then J, for condition 2), Z is redundant
%      redundant_item(R,Z)

#defined cite/0.

% 1. Part of the conclusion is known.
condition(R,1,I,I,Z) :- rule(R,X,Y,U), yields(X,I,A), stands_for(Y,A,Z).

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

yields(S,Name,A)  :- proposes(S,I,A), called(I,Name).
repeats(S,Name,Z) :- follows(S,I,Z), called(I,Name).

% The rest is for condition 2: I applies to X, its news enable J, and J covers Y.
% The news of I are taken by themselves, and, if they have a wildcard, with its values in each union U.
two_steps(R,Y,First,Second) :- rule(R,X,Y,U), covers(Y,J), leads(X,First,J), called(J,Second).
two_steps(R,Y,First,Second) :- rule(R,X,Y,U), enables(I,U,J), applies(X,I), covers(Y,J),
                               called(I,First), called(J,Second).
leads(X,Name,J) :- applies(X,I), enables(I,alone,J), called(I,Name).

middle(I,alone) :- applies(X,I).
middle(I,U)     :- rule(R,X,Y,U), borrows(X,I).
borrows(X,I)    :- proposes(X,I,W), wildcard(W).

offers(I,U,A) :- middle(I,U), news(I,A).
offers(I,U,V) :- offers(I,U,W), news(I,W), stands_for(U,W,V), not needs(I,V).
offers(I,U,W) :- offers(I,U,V), value(W,V).

offered(I,U,root) :- middle(I,U).
offered(I,U,N)    :- offers(I,U,A), first(A,N).
offered(I,U,M)    :- offered(I,U,N), edge(N,A,M), offers(I,U,A).
enables(I,U,J)    :- offered(I,U,N), ends(N,J).

conclusion(Y)  :- rule(R,X,Y,U).
sequel(J,A)    :- enables(_,_,J), news(J,A).
gives(J,Y,Z)   :- conclusion(Y), stands_for(Y,A,Z), sequel(J,A), not needs(J,Z).
misses(Y,J)    :- gives(J,Y,Z), member(Y,Other), not gives(J,Y,Other).
covers(Y,J)    :- gives(J,Y,Z), not misses(Y,J).
