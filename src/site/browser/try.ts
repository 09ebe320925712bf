import type { Action } from '../../format/item.ts';
import type { NearMiss, TriggerError } from '../../match/match.ts';
import { renderActionBadge } from '../shared/card.ts';
import type { ItemLink } from '../shared/data.ts';
import {
  ACTION_DESCRIPTIONS,
  describeAdvisoryTriggers,
  describeCallRule,
  describeFinishTrigger,
  FINISH_DESCRIPTION,
} from '../shared/describe-triggers.ts';
import type { TryExplanation as Explanation } from '../shared/explain-input.ts';
import { type Content, formatCount, html, type Markup, renderCodeSpans } from '../shared/html.ts';
import { type TryInput, toUrlFragment } from '../shared/try-input.ts';
import { getElement, setContent } from './dom.ts';
import { LOAD_FAILURE, LOAD_PENDING, PENDING_DELAY_MS } from './fetch-data.ts';
import type { MatchRequest, WorkerMessage } from './match-worker.ts';

type TriggerOutcome = Explanation['matches'][number] | NearMiss<ItemLink> | TriggerError<ItemLink>;

const REGEX_TIMEOUT_MS = 500;
const MAX_ROWS = 20;

const form = getElement<HTMLFormElement>('try-form');
const fields = [...form.querySelectorAll<HTMLTextAreaElement>('textarea[data-mode]')];
const stateFields = [...form.querySelectorAll<HTMLTextAreaElement | HTMLSelectElement>('#state [name]')];
const mode = form.elements.namedItem('mode') as RadioNodeList;
const getMode = (field: HTMLElement): string => field.dataset.mode as string;

const dataUrl = new URL(document.body.dataset.data as string, location.href).href;
let worker: Worker | undefined;
let queue = Promise.resolve();
let latestInput: TryInput = {};
let pendingTimer: number | undefined;
/** The fields of the URL fragment. An example can combine the fields of several modes. */
let linkedValues = new URLSearchParams();

function updateResults(): void {
  const activeModes = [mode.value, ...fields.filter(({ name }) => linkedValues.has(name)).map(getMode)];
  const filled = fields.filter(
    (field) =>
      activeModes.includes(getMode(field)) && (field.value.trim() || field.value === linkedValues.get(field.name)),
  );
  const input: TryInput = Object.fromEntries(
    [...filled, ...stateFields.filter(({ value }) => value.trim())].map(({ name, value }) => [name, value]),
  );
  latestInput = input;
  for (const part of document.querySelectorAll<HTMLElement>('div[data-mode]'))
    part.hidden = !activeModes.includes(getMode(part));
  if (filled.length > 0) pendingTimer ??= window.setTimeout(() => showResults(LOAD_PENDING), PENDING_DELAY_MS);
  queue = queue.then(async () => {
    if (input !== latestInput) return;
    const explanation = await explainInput(input);
    clearTimeout(pendingTimer);
    pendingTimer = undefined;
    if (filled.length === 0) showResults(false);
    else if (!explanation) showResults(LOAD_FAILURE);
    else
      showResults(summarizeMatches(explanation), [
        renderAssumptions(input, explanation),
        renderRecallNote(input),
        renderOutcomes(explanation),
      ]);
  });
  history.replaceState(null, '', filled.length > 0 ? toUrlFragment(input) : location.pathname);
}

function showResults(summary: Content, outcomes?: Content): void {
  setContent(getElement('summary'), summary);
  setContent(getElement('outcomes'), outcomes);
}

function readUrlFragment(): void {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const firstField = fields.find(({ name }) => parameters.has(name));
  if (firstField) {
    linkedValues = parameters;
    mode.value = getMode(firstField);
    for (const field of [...fields, ...stateFields]) field.value = parameters.get(field.name) ?? '';
    if (stateFields.some(({ value }) => value)) getElement<HTMLDetailsElement>('state').open = true;
  }
  updateResults();
}

const DENIAL_EFFECTS: Record<Action, string> = {
  advise: '',
  pause: ', and the call is stopped',
  ask: ', and the user is asked',
  block: ', and the call is stopped',
};

function summarizeMatches({ matches }: Explanation): string {
  const [strongest] = matches;
  if (!strongest) return 'Nothing fires.';
  const noun = matches.every(({ item }) => item.type === 'lesson') ? 'lesson' : 'item';
  return `${formatCount(matches.length, noun)} ${matches.length === 1 ? 'fires' : 'fire'}${DENIAL_EFFECTS[strongest.action]}.`;
}

/** The directories affect the result only if the input names an absolute path. */
function renderAssumptions({ command, path, edited }: TryInput, { root, home }: Explanation): Content {
  return (
    /(?:^|[\s"'=>])(?:[/~]|[A-Za-z]:[\\/])/.test([command, path, edited].join(' ')) &&
    html`<p class="assumptions">With the project in <code>${root}</code> and the home directory <code>${home}</code>. Set them under “State of the project”.</p>`
  );
}

function renderRecallNote({ error }: TryInput): Content {
  return (
    error !== undefined &&
    html`<p class="assumptions">This page tests only triggers. For a failed call, the hook may also recall a lesson by its text, which <code>lessons match --error</code> shows.</p>`
  );
}

function renderOutcomes({ matches, nearMisses, problems }: Explanation): Content {
  const uniqueByItem = (outcomes: TriggerOutcome[]): TriggerOutcome[] => [
    ...new Map(outcomes.map((outcome) => [outcome.data.page, outcome])).values(),
  ];
  const renderSection = (id: string, heading: string, outcomes: TriggerOutcome[]): Content =>
    outcomes.length > 0 &&
    html`<h2 class="label">${heading}</h2><ul class="cards" id="${id}">${outcomes.map(renderOutcome)}</ul>`;
  return [
    renderSection('fired', 'Fires', matches),
    renderSection('nearly', 'Nearly fires', uniqueByItem(nearMisses).slice(0, MAX_ROWS)),
    renderSection('unchecked', 'Could not be checked', uniqueByItem(problems)),
  ];
}

function renderOutcome(outcome: TriggerOutcome): Markup {
  const {
    item,
    data: { page, title },
    trigger,
    rule,
    reason,
  } = outcome;
  const action = 'action' in outcome && outcome.action;
  const description =
    trigger === 'calls'
      ? describeCallRule(JSON.parse(rule))
      : trigger === 'finish'
        ? describeFinishTrigger(JSON.parse(rule))
        : describeAdvisoryTriggers({ ...item, match: { [trigger]: [rule] } });
  const omissionReason = 'omissionReason' in outcome && outcome.omissionReason;
  const renderReason = (label: string, text: string | false | undefined): Content =>
    text && html`<dt>${label}</dt><dd>${renderCodeSpans(text)}</dd>`;
  return html`<li class="card"><div class="card-head"><h3><a href="${page}">${title || item.id}</a></h3>
${action && renderActionBadge(action)}</div>
${action && action !== 'advise' && html`<p>${ACTION_DESCRIPTIONS[action]}</p>`}${action && trigger === 'finish' && html`<p>${FINISH_DESCRIPTION}</p>`}
<dl class="match-details"><dt>Trigger</dt><dd>${description}</dd>
${action && html`<dt>Matched</dt><dd><code>${outcome.text}</code></dd>`}
${renderReason('But', reason)}${renderReason('Not injected', omissionReason)}</dl></li>`;
}

/** Not reentrant. Resolves to undefined if the worker or the trigger data failed to load. */
function explainInput(input: TryInput, timedOutSearches: number[] = []): Promise<Explanation | undefined> {
  return new Promise((resolve) => {
    let timer: number | undefined;
    const terminateWorker = (): void => {
      worker?.terminate();
      worker = undefined;
    };
    worker ??= new Worker(new URL('match-worker.js', import.meta.url), { type: 'module' });
    worker.onerror = () => {
      terminateWorker();
      resolve(undefined);
    };
    worker.onmessage = ({ data }: MessageEvent<WorkerMessage>) => {
      clearTimeout(timer);
      if ('explanation' in data) return resolve(data.explanation);
      const { searching } = data;
      if (searching === undefined) return;
      timer = window.setTimeout(() => {
        terminateWorker();
        resolve(explainInput(input, [...timedOutSearches, searching]));
      }, REGEX_TIMEOUT_MS);
    };
    worker.postMessage({ dataUrl, input, timedOutSearches } satisfies MatchRequest);
  });
}

getElement('script-failure').remove();
form.addEventListener('input', ({ target }) => {
  if ((target as HTMLInputElement).name === 'mode') linkedValues = new URLSearchParams();
  updateResults();
});
addEventListener('hashchange', readUrlFragment);
readUrlFragment();
