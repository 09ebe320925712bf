import { listCandidateIds } from '../capture/review/candidate-store.ts';
import { resolveWorkspace, type WorkspaceOptions } from '../home/paths.ts';
import { readSettings, type Settings } from '../home/settings.ts';

export interface CaptureStatus {
  mode: Settings['capture'];
  /** The number of pending candidates. */
  candidates: number;
  accepted: number;
  rejected: number;
}

export async function getCaptureStatus(options: WorkspaceOptions = {}): Promise<CaptureStatus> {
  const workspace = resolveWorkspace(options);
  return {
    mode: readSettings(workspace).capture,
    candidates: listCandidateIds(workspace.user, 'pending').length,
    accepted: listCandidateIds(workspace.user, 'accepted').length,
    rejected: listCandidateIds(workspace.user, 'rejected').length,
  };
}
