/** The documents that contain one term, with its frequency in each. One instance is reused for all query terms. */
export class Postings {
  length = 0;
  /** The number of documents that have the term in a head field. */
  headLength = 0;
  readonly documents: Int32Array;
  readonly body: Int32Array;
  /** Packed as `2 * headFrequency + (isInName ? 1 : 0)`. */
  readonly head: Int32Array;

  constructor(capacity: number) {
    this.documents = new Int32Array(capacity);
    this.body = new Int32Array(capacity);
    this.head = new Int32Array(capacity);
  }

  clear(): void {
    this.length = 0;
    this.headLength = 0;
  }

  push(document: number, body: number, head: number): void {
    const index = this.length++;
    this.documents[index] = document;
    this.body[index] = body;
    this.head[index] = head;
    if (head !== 0) this.headLength++;
  }
}
