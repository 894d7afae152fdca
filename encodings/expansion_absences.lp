% How `not [x]` comes to hold among conditions. It is an atom like any other, which only the implications
% below can give, so nothing is concluded from silence. Builds on expansion.lp.
%
% In:  absence(N,X)            atom N is `not X`
%      place(A,C,First,Last)   A is a value of the column C, which has one value in a row. It takes the places
%                              First to Last on that column's scale, and excludes the values that lie apart
% Out: implication(I,S), left(I,P,A), right(I,A), negated(I)  where S is -1 if no statement is needed

#defined absence/2. #defined place/4.

% A statement A -> not X, with just that item on its right, gives `not X`.
gives_absence((D,N),S,Not) :- direction(D,S), denies(D), absence(Not,X), outcome(D,X), Y = X : outcome(D,Y);
                              stem((D,N),0,root), not withheld((D,N),X).
implication(absent(I),S)   :- gives_absence(I,S,Not).
left(absent(I),P,A)        :- gives_absence(I,S,Not), takes(I,P,A).
right(absent(I),Not)       :- gives_absence(I,S,Not).

% So does any other value of a column that has one value in a row.
rival(V,Not)                 :- absence(Not,X), place(X,C,First,Last), place(V,C,From,To), To < First.
rival(V,Not)                 :- absence(Not,X), place(X,C,First,Last), place(V,C,From,To), Last < From.
implication(rival(V,Not),-1) :- rival(V,Not).
left(rival(V,Not),1,V)       :- rival(V,Not).
right(rival(V,Not),Not)      :- rival(V,Not).

% `not X` and X never hold together.
opposite(Not,X)               :- absence(Not,X), not any_value(X).
implication(opposite(Not),-1) :- opposite(Not,X).
left(opposite(Not),1,Not)     :- opposite(Not,X).
right(opposite(Not),X)        :- opposite(Not,X).
negated(opposite(Not))        :- opposite(Not,X).
