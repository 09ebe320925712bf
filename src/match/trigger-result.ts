/** The result of one trigger on one observation: a match or a near miss. */
export interface TriggerResult {
  /** The matched part of the observation. */
  text: string;
  /** Set for a near miss. */
  mismatchReason?: string;
  /** Why it is not certain that the call does what the rule guards against. The lesson then only advises. */
  ambiguityReason?: string;
}

/** The only `ambiguityReason` for which a guard pauses: the host's shell may accept a line that the parser rejects. */
export const UNPARSED = 'the line does not parse as bash';

const getStrength = (result: TriggerResult | undefined): number =>
  !result ? 0 : result.mismatchReason ? 1 : result.ambiguityReason ? 2 : 3;

/** Returns the first of the `results` that are closest to an unambiguous match. */
export function pickStrongestResult(results: (TriggerResult | undefined)[]): TriggerResult | undefined {
  return results.reduce((best, result) => (getStrength(result) > getStrength(best) ? result : best), undefined);
}
