import { useEffect, useEffectEvent, useState } from 'react';

/** Returns a copy of the value that updates at most once every `ms` milliseconds. */
export function useThrottled<Value>(value: Value, ms: number): Value {
  const [throttled, setThrottled] = useState(value);
  const catchUp = useEffectEvent(() => setThrottled(value));
  const isBehind = throttled !== value;
  useEffect(() => {
    if (!isBehind) return undefined;
    const timer = setInterval(catchUp, ms);
    return () => clearInterval(timer);
  }, [isBehind, ms]);
  return throttled;
}
