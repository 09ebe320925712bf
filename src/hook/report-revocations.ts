// A revocation needs no review, so it is always reported: to the running conversation at its next prompt, or else at
// the start of the next one.
import type { Workspace } from '../home/paths.ts';
import { listProjectHomes } from '../home/projects.ts';
import { readText } from '../home/read-file.ts';
import { getUnreportedMarkerFile, markRevocationsReported } from '../home/revoked-items.ts';
import { readValidSettings } from '../home/settings.ts';
import {
  type AbsentItem,
  describeRevokedItem,
  isAbsentGuard,
  listRevokedItems,
} from '../library/revocations/revoked-items.ts';
import { frameDiagnostics, toSingleLine } from '../match/frame.ts';
import type { HookEvent, HookResponse } from './event.ts';
import { fitsHookOutput } from './output-limit.ts';

/** For this long, each new conversation is told of a revoked guard. `status` and `doctor` list it without a limit. */
const GUARD_REPORT_PERIOD_MS = 7 * 24 * 3600_000;
const MAX_LISTED_ITEMS = 5;

export function addRevocationReport(workspace: Workspace, hookEvent: HookEvent, response: HookResponse): HookResponse {
  if (!readValidSettings(workspace).enabled) return response;
  const isUnreported = ({ home, revokedAt }: AbsentItem): boolean =>
    revokedAt >= Number(readText(getUnreportedMarkerFile(home)) ?? Infinity);
  const isRecent = ({ revokedAt }: AbsentItem): boolean => Date.now() - revokedAt < GUARD_REPORT_PERIOD_MS;
  const items = listRevokedItems(workspace)
    .filter((item) =>
      isAbsentGuard(item)
        ? isUnreported(item) || (hookEvent.phase === 'start' && isRecent(item))
        : item.wasInstalled && isUnreported(item),
    )
    .sort((a, b) => Number(isAbsentGuard(b)) - Number(isAbsentGuard(a)));
  const lines = [...new Set(items.map(describeRevokedItem))];
  const listed = lines.slice(0, MAX_LISTED_ITEMS);
  const omitted =
    lines.length > listed.length ? ` ${lines.length - listed.length} more are revoked; see \`lessons log\`.` : '';
  const intro = `Revoked items no longer apply, and revoked guards are not enforced. Tell the user.${omitted}`;
  const text = [frameDiagnostics(intro, listed), response.text].filter(Boolean).join('\n');
  const isDelivered = !hookEvent.dropsAdvice && fitsHookOutput(text);
  if (isDelivered || hookEvent.phase === 'start' || lines.length === 0)
    for (const home of [workspace.user, ...listProjectHomes(workspace)]) markRevocationsReported(home);
  if (lines.length === 0) return response;
  const notice = `lessons: ${listed.map((line) => toSingleLine(line, 800)).join(' ')}${omitted}`;
  return { ...response, notice: [notice, response.notice].filter(Boolean).join('\n'), ...(isDelivered && { text }) };
}
