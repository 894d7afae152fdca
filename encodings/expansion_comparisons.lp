% From a comparison of two columns to implications. Two values, one of each column, give the defined item if
% all their numbers compare as it asks, and rule it out if none do. Builds on expansion.lp.
%
% In:  accepts(S,Relation)  the comparison S holds if its first column is `less`, `equal` or `greater`
%      date(A)              the number A is a date

#defined accepts/2. #defined date/1.

% Past so many pairs of values, a comparison only defines its item.
#const most_compared_pairs = 10000.

operand(S,P,A)    :- statement(S,comparison), term(S,right,P,T), alternative(T,W), value(W,A), number(A,_,_).
operands(S,P,K)   :- statement(S,comparison), P = 1..2, K = #count { A : operand(S,P,A) }, K > 0.
is_small(S)       :- operands(S,1,K), operands(S,2,M), K <= most_compared_pairs / M.
compared((S,A,B)) :- is_small(S), operand(S,1,A), operand(S,2,B), not date(A), not date(B).
compared((S,A,B)) :- is_small(S), operand(S,1,A), operand(S,2,B), date(A), date(B).

% How a number of A can stand to a number of B.
possible((S,A,B),less)    :- compared((S,A,B)), number(A,Low,_), number(B,_,High), Low < High.
possible((S,A,B),greater) :- compared((S,A,B)), number(A,_,High), number(B,Low,_), Low < High.
possible((S,A,B),equal)   :- compared((S,A,B)), number(A,From,To), number(B,Low,High), From <= High, Low <= To.

can_hold((S,A,B))    :- possible((S,A,B),Relation), accepts(S,Relation).
can_fail((S,A,B))    :- possible((S,A,B),Relation), not accepts(S,Relation).
settled(D)           :- can_hold(D), not can_fail(D).
settled(D)           :- can_fail(D), not can_hold(D).
denies(D)            :- settled(D), can_fail(D).
direction((S,A,B),S) :- settled((S,A,B)).
option((S,A,B),1,A)  :- settled((S,A,B)).
option((S,A,B),2,B)  :- settled((S,A,B)).
outcome((S,A,B),Z)   :- settled((S,A,B)), term(S,left,1,T), alternative(T,Z).
