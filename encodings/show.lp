% What a run that was emitted prints: each redundant rule and each of its redundant items, in words.
%
% In:  text(R,Text), name(A,Text)

#defined text/2. #defined name/2.

#show.
#show redundant(Rule) : redundant(R), text(R,Rule).
#show redundant_item(Rule,Item) : redundant_item(R,Z), text(R,Rule), name(Z,Item).
