% A cautious criterion: X -> Y is redundant only when X leads to all of Y, by statements without wildcards.
% Run it with: kbr prune examples/loans.csv -k examples/loans.kbr --criterion examples/all_known.lp

follows(X,A) :- rule(_,X,_,_), member(X,A).
follows(X,A) :- rule(_,X,_,_), implication(I,_), not negated(I), right(I,A), follows(X,B) : left(I,_,B).

redundant(R) :- rule(R,X,Y,_), follows(X,A) : member(Y,A).
