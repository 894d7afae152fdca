% The verdict on each rule, under whichever criterion is loaded beside this file.
%
% In:  redundant_item(R,Z)
% Out: redundant(R)

#defined rule/4. #defined negative/3.

redundant(R) :- redundant_item(R,Z).
