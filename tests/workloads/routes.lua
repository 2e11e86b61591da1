-- Finds shortest routes through a random graph, with a heap of linked tables.
math.randomseed(1)
local towns = {}
for i = 1, 35000 do towns[i] = { name = "town " .. i, roads = {} } end
for _, town in ipairs(towns) do
  for i = 1, 4 do town.roads[i] = { to = towns[math.random(#towns)], length = math.random(100) } end
end
local function merge(a, b)
  if not (a and b) then return a or b end
  if b.distance < a.distance then a, b = b, a end
  a.left, a.right = merge(a.right, b), a.left
  return a
end
local total = 0
for start = 1, 2 do
  local done, heap = {}, { town = towns[start], distance = 0 }
  while heap do
    local step = heap
    heap = merge(step.left, step.right)
    if not done[step.town] then
      done[step.town], total = true, total + step.distance
      for _, road in ipairs(step.town.roads) do
        heap = merge(heap, { town = road.to, distance = step.distance + road.length })
      end
    end
  end
end
print(total)
