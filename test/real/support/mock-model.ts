// A scripted model that speaks the wire formats of all tested hosts. It shows what reaches a model, not what one does.
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';

let lastId = 0;
const createId = (prefix) => `${prefix}_${++lastId}`;
const formatNamedEvent = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
const formatDataEvent = (fields) => `data: ${JSON.stringify(fields)}\n\n`;

function streamAnthropic({ say, calls, tokens }) {
  const blocks = [
    ...(say
      ? [
          [
            { type: 'text', text: '' },
            { type: 'text_delta', text: say },
          ],
        ]
      : []),
    ...calls.map(({ name, input }) => [
      { type: 'tool_use', id: createId('toolu'), name, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    ]),
  ];
  const usage = { input_tokens: tokens, output_tokens: 5 };
  const message = { id: createId('msg'), type: 'message', role: 'assistant', model: 'mock', content: [], usage };
  return [
    formatNamedEvent('message_start', { message }),
    ...blocks.flatMap(([content_block, delta], index) => [
      formatNamedEvent('content_block_start', { index, content_block }),
      formatNamedEvent('content_block_delta', { index, delta }),
      formatNamedEvent('content_block_stop', { index }),
    ]),
    formatNamedEvent('message_delta', { delta: { stop_reason: calls.length ? 'tool_use' : 'end_turn' }, usage }),
    formatNamedEvent('message_stop', {}),
  ];
}

function streamResponses({ say, calls, tokens }) {
  const id = createId('resp');
  const items = [
    ...(say
      ? [{ type: 'message', role: 'assistant', id: createId('msg'), content: [{ type: 'output_text', text: say }] }]
      : []),
    ...calls.map(({ input, ...call }) =>
      typeof input === 'string'
        ? { type: 'custom_tool_call', call_id: createId('call'), ...call, input }
        : { type: 'function_call', call_id: createId('call'), ...call, arguments: JSON.stringify(input) },
    ),
  ];
  const usage = { input_tokens: tokens, output_tokens: 5, total_tokens: tokens + 5 };
  return [
    formatNamedEvent('response.created', { response: { id } }),
    ...items.map((item) => formatNamedEvent('response.output_item.done', { item })),
    formatNamedEvent('response.completed', { response: { id, usage } }),
  ];
}

function createGeminiResponse({ say, calls, tokens }) {
  const parts = [
    ...(say ? [{ text: say }] : []),
    ...calls.map(({ name, input }) => ({ functionCall: { name, args: input } })),
  ];
  return {
    candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: tokens, candidatesTokenCount: 5, totalTokenCount: tokens + 5 },
  };
}

function streamChatCompletions({ say, calls, tokens }) {
  const id = createId('chat');
  const tool_calls = calls.map(({ name, input }, index) => ({
    index,
    id: createId('call'),
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }));
  const usage = { prompt_tokens: tokens, completion_tokens: 5, total_tokens: tokens + 5 };
  return [
    formatDataEvent({ id, choices: [{ index: 0, delta: { role: 'assistant', content: say, tool_calls } }] }),
    formatDataEvent({
      id,
      choices: [{ index: 0, delta: {}, finish_reason: calls.length ? 'tool_calls' : 'stop' }],
      usage,
    }),
    'data: [DONE]\n\n',
  ];
}

const STREAMS = [
  [/\/messages(\?|$)/, streamAnthropic],
  [/\/responses$/, streamResponses],
  [/:streamGenerateContent/, (turn) => [formatDataEvent(createGeminiResponse(turn))]],
  [/\/chat\/completions$/, streamChatCompletions],
];

/** Titles, routing and summaries are requested without tools, or with a known prompt. */
function isSideRequest(body) {
  const hasTools = /"(tools|functionDeclarations)":\[\{/.test(body);
  return !hasTools || /CONTEXT CHECKPOINT COMPACTION|create a detailed summary of/.test(body.slice(-60_000));
}

/**
 * Answers from `scripts`, which maps an agent to its turns: `{say?, calls?, tokens?}`, or a function that gives one.
 * `selectAgent(body)` picks the agent. Each request is kept in `requests[agent]` as `{body, at}`.
 */
export function startMockModel(scripts, selectAgent) {
  const requests = Object.fromEntries(Object.keys(scripts).map((agent) => [agent, []]));
  const nextTurn = async (body, at) => {
    if (isSideRequest(body)) return { say: 'A summary.' };
    const agent = selectAgent(body);
    const turn = scripts[agent][requests[agent].push({ body, at }) - 1] ?? { say: 'Done.' };
    return typeof turn === 'function' ? turn() : turn;
  };
  const server = createServer(async (request, response) => {
    const at = performance.now();
    const body = await readText(request);
    const stream = STREAMS.find(([path]) => path.test(request.url))?.[1];
    if (stream) {
      const events = stream({ calls: [], tokens: 10, ...(await nextTurn(body, at)) });
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
    } else if (request.url.includes(':generateContent')) {
      const answer = createGeminiResponse({ say: 'A summary.', calls: [], tokens: 10 });
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
    } else response.writeHead(404).end();
  });
  return { server, requests };
}
