import type { Usage } from "./journal";

export const noUsage: Usage = {
  input_tokens: 0,
  cache_read_tokens: 0,
  cache_write_tokens: 0,
  output_tokens: 0,
  cost_usd: 0,
};

export const addUsage = (a: Usage, b: Usage): Usage => ({
  input_tokens: a.input_tokens + b.input_tokens,
  cache_read_tokens: a.cache_read_tokens + b.cache_read_tokens,
  cache_write_tokens: a.cache_write_tokens + b.cache_write_tokens,
  output_tokens: a.output_tokens + b.output_tokens,
  cost_usd: a.cost_usd + b.cost_usd,
});

export const totalInput = (u: Usage) => u.input_tokens + u.cache_read_tokens + u.cache_write_tokens;

/** The part of the input that was read from the cache, from 0 to 1. */
export const cacheShare = (u: Usage) => u.cache_read_tokens / Math.max(totalInput(u), 1);
