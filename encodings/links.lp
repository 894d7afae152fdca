% A link removes just the rules that it states: those with one item a side, one from each of its ends.
%
% In:  link(L,S)    statement S, a `~`, `after`, `together` or `given`, makes the link L
%      end(L,N,Z)   item Z is at its end N, which is 1 or 2
%      open(L)      every item is at its end 2
%      opposed(L)   its ends avoid each other, so it states the negative rules between them
% Out: redundant_item(R,Z)

#defined link/2. #defined end/3. #defined open/1. #defined opposed/1.

lone(S,Z)   :- link(_,_), member(S,Z), Other = Z : member(S,Other).
pair(R,A,B) :- lone(X,A), rule(R,X,Y,U), lone(Y,B).
pair(R,A,B) :- lone(X,A), negative(R,X,Y), lone(Y,B), opposed(_).

joins(R,L)          :- pair(R,A,B), end(L,N,A), end(L,3-N,B).
joins(R,L)          :- pair(R,A,B), end(L,1,(A;B)), open(L).
stated(R,L)         :- joins(R,L), not opposed(L), not negative(R,_,_).
stated(R,L)         :- joins(R,L), opposed(L), negative(R,_,_).
redundant_item(R,B) :- stated(R,L), pair(R,A,B), link(L,S), not retracted(S).
