package toolsearch

// Highest lets the baseline of the benchmark rank as the index does.
var Highest = highest
