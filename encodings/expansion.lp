% From statements as they were written to plain implications. Nothing is inferred here.
%
% In:  statement(S,Kind)   implication, equivalence, exclusion, definition, comparison,
%                          groups, association, avoidance, after, together or given
%      term(S,Side,P,T)    term T is at position P = 1, 2, ... of the `left` or `right` side of S
%      alternative(T,A)    T names the atom A. A name below 0 is of nothing that a set or closure could hold
%      range(T,C,Low,High) T takes in the values of attribute C from Low to High
%      attribute(A,C)      A belongs to attribute C
%      number(A,Low,High)  A is a number or a bin. Low and High are ranks among all the ends
%      any_value(W)        W is the wildcard of its attribute
%      listed(S,G,A)       the groups file of S lists A under the group G
%      mined(G)            group G is itself an item of the rules
%      set_aside(K,S), aside_left(K,A), aside_right(K,A)  claim K of S is not to be used
% Out: implication(I,S), left(I,P,A), right(I,A), negated(I), value(W,V)  as statements.lp takes them

#defined statement/2. #defined term/4. #defined alternative/2. #defined range/4. #defined attribute/2.
#defined number/3. #defined any_value/1. #defined listed/3. #defined mined/1.
#defined set_aside/2. #defined aside_left/2. #defined aside_right/2.

% What meets a term on a left side: an alternative, a number inside a range, or a member of a group.
fits(T,A)     :- alternative(T,A).
fits(T,A)     :- in_range(T,A).
fits(T,A)     :- alternative(T,G), in_group(G,A), A >= 0.
in_range(T,A) :- range(T,C,Low,High), attribute(A,C), number(A,From,To), Low <= From, To <= High.
value(W,V)    :- any_value(W), attribute(W,C), attribute(V,C), V != W, W >= 0, V >= 0.

% A group holds what is listed under it, and the groups of other columns that lie wholly inside it.
lists(G,A)    :- listed(S,G,A).
overlaps(G,H) :- lists(G,A), lists(H,A), attribute(G,C), not attribute(H,C).
in_group(G,A) :- lists(G,A).
in_group(G,H) :- overlaps(G,H), lists(G,A) : lists(H,A).

% A direction D of a statement has an option for each position on its left, and concludes some atoms.
reads(S,left,right)    :- statement(S,(implication; equivalence; exclusion; definition)).
reads(S,right,left)    :- statement(S,(equivalence; definition)).
direction((S,From),S)  :- reads(S,From,To).
option((S,From),P,A)   :- reads(S,From,To), term(S,From,P,T), fits(T,A).
denies((S,left))       :- statement(S,exclusion).
outcome((S,From),A)    :- reads(S,From,To), term(S,To,P,T), alternative(T,A), not open_ended(S,T).

% A defined item gives back only those of its terms that are one item.
open_ended(S,T) :- statement(S,definition), term(S,right,P,T), several(T).
several(T)      :- alternative(T,A), alternative(T,B), A < B, statement(S,definition), term(S,right,P,T).
several(T)      :- alternative(T,W), any_value(W).
several(T)      :- alternative(T,G), lists(G,_).
several(T)      :- range(T,C,Low,High).

% A member gives its group, where groups are mined.
grouping((S,G),S,G) :- listed(S,G,_), mined(G), in_group(G,A), A >= 0.
direction(D,S)      :- grouping(D,S,G).
option(D,1,A)       :- grouping(D,S,G), in_group(G,A), A >= 0.
outcome(D,G)        :- grouping(D,S,G).

% An implication (D,N) takes one option at each position. N is the list of those taken.
choice(D,0,root)    :- direction(D,S).
choice(D,P+1,(N,A)) :- choice(D,P,N), option(D,P+1,A).
stem((D,N),P,N)     :- choice(D,P,N), not option(D,P+1,_).
stem(I,P-1,N)       :- stem(I,P,(N,A)).
takes(I,P,A)        :- stem(I,P,(N,A)).

right((D,N),A)       :- stem((D,N),0,root), outcome(D,A), not withheld((D,N),A).
implication((D,N),S) :- right((D,N),_), direction(D,S).
left(I,P,A)          :- implication(I,S), takes(I,P,A).
negated((D,N))       :- implication((D,N),S), direction(D,S), denies(D).

% A claim is withheld from the implications that have just its left side.
within_claim(K,D,0,root)    :- set_aside(K,S), direction(D,S).
within_claim(K,D,P+1,(N,A)) :- within_claim(K,D,P,N), aside_left(K,A), option(D,P+1,A).
withheld((D,N),A) :- within_claim(K,D,P,N), stem((D,N),P,N), aside_right(K,A),
                     takes((D,N),_,B) : aside_left(K,B).
