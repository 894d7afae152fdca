% The sets of statements that suffice to make a rule redundant. Builds on verdicts.lp.
% Each answer set is one of them. The optimum is a smallest, and
% `--opt-mode=ignore --heuristic=Domain --enum-mode=domRec 0` lists those with no statement to spare.
%
% Out: used(S)

usable(S)    :- implication(I,S), S >= 0.
usable(S)    :- link(L,S).
{ used(S) }  :- usable(S).
retracted(S) :- usable(S), not used(S).

:- not redundant(_).

#minimize { 1,S : used(S) }.
#heuristic used(S) : usable(S). [1,false]
