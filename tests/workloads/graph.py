"""Links objects at random, then searches and rewires the graph. Run with PYTHONMALLOC=malloc."""
import random
from collections import deque


class Node:
    def __init__(self, number):
        self.name = f"node-{number}"
        self.edges = []


def reached_from(start):
    seen, queue = {start}, deque([start])
    while queue:
        for target, _ in queue.popleft().edges:
            if target not in seen:
                seen.add(target)
                queue.append(target)
    return len(seen)


random.seed(1)
nodes = [Node(number) for number in range(60_000)]
total = 0
for _ in range(3):
    for node in random.sample(nodes, len(nodes)):
        node.edges = [(target, random.random()) for target in random.choices(nodes, k=4)]
    total += reached_from(nodes[0])
print(total)
