% From `~`, `after`, `together` and `given` as they were written to links. Builds on expansion.lp.
%
% Out: link(L,S), end(L,N,Z), open(L), opposed(L)  as links.lp takes them

% In a link, a wildcard stands for each value of its attribute, and for the members of that column's groups.
in_column(W,V) :- any_value(W), attribute(W,C), attribute(V,C), V != W.
spans(W,V)     :- in_column(W,V).
spans(W,A)     :- in_column(W,G), in_group(G,A).
meets_term(T,A) :- fits(T,A).
meets_term(T,A) :- alternative(T,W), spans(W,A).

% `~` links each term on its left to each other term. `~ not` and `after` link only opposite sides.
paired(S,T,U)    :- statement(S,(avoidance; after)), term(S,left,P,T), term(S,right,Q,U).
paired(S,T,U)    :- statement(S,association), term(S,left,P,T), term(S,Side,Q,U), (Side,Q) > (left,P).
link((S,T,U),S)  :- paired(S,T,U).
opposed((S,T,U)) :- paired(S,T,U), statement(S,avoidance).
end((S,T,U),1,A) :- paired(S,T,U), meets_term(T,A).
end((S,T,U),2,A) :- paired(S,T,U), meets_term(U,A).

% `given` links each of its terms to anything.
open((S,T))    :- statement(S,given), term(S,left,P,T).
link((S,T),S)  :- open((S,T)).
end((S,T),1,A) :- open((S,T)), meets_term(T,A).

% `together` links the members of its term or, for a wildcard, of each group and defined item in the column.
defines(A,S)      :- statement(S,(definition; comparison)), term(S,left,1,T), alternative(T,A).
compound(G)       :- lists(G,_).
compound(A)       :- defines(A,S).
unfolds((S,all),T) :- statement(S,together), term(S,left,1,T), alternative(T,A), not any_value(A).
gathers((S,G),G)  :- statement(S,together), term(S,left,1,T), alternative(T,W), in_column(W,G), compound(G).
link((S,G),S)     :- gathers((S,G),_).

% A group, and an item that is defined by one term, give way to their members.
abbreviates(A,T) :- defines(A,S), term(S,right,1,T), not term(S,right,2,_), not negative_term(T).
negative_term(T) :- alternative(T,N), absence(N,X).
gathers(L,A)     :- unfolds(L,T), alternative(T,A).
unfolds(L,T)     :- gathers(L,A), abbreviates(A,T).
mate(L,A)        :- gathers(L,A), not abbreviates(A,_), not lists(A,_).
mate(L,A)        :- gathers(L,G), not abbreviates(G,_), in_group(G,A).
end(L,1..2,A)    :- mate(L,A).
end(L,1..2,A)    :- mate(L,G), in_group(G,A).
end(L,1..2,A)    :- mate(L,W), spans(W,A).
end(L,1..2,A)    :- unfolds(L,T), in_range(T,A).
