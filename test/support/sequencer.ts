import { BaseSequencer } from 'vitest/node';

/** Without cached durations vitest orders by file size, which would start these short but slow files last. */
const SLOW_FILES =
  /\/(cli\/manual|contribute\/(propose|forges)|sync\/(end-to-end|model)|build\/(publish|lunr)|sources\/(history|git-program|corrupt-responses)|hosts\/(background-sync|fuzz))\.test\.ts$/;

export class SlowestFirstSequencer extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files);
    return sorted.toSorted((a, b) => SLOW_FILES.test(b.moduleId) - SLOW_FILES.test(a.moduleId));
  }
}
