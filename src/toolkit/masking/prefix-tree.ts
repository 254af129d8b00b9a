interface Node {
  /** The text on the way from the parent to this node. */
  label: string;
  endsWord: boolean;
  /** By the first character of their labels. */
  children: Map<number, Node> | undefined;
}

/** A set of words that can be looked for all at once, at a cost that does not grow with their number. */
export class PrefixTree {
  readonly #root: Node = { label: '', endsWord: false, children: undefined };

  add(word: string): void {
    let node = this.#root;
    for (let at = 0; at < word.length; at += node.label.length) {
      const children = (node.children ??= new Map<number, Node>());
      const first = word.charCodeAt(at);
      const child = children.get(first);
      if (!child) return void children.set(first, { label: word.slice(at), endsWord: true, children: undefined });
      let shared = 1;
      while (shared < child.label.length && child.label[shared] === word[at + shared]) shared++;
      if (shared < child.label.length) {
        const rest = { ...child, label: child.label.slice(shared) };
        child.label = child.label.slice(0, shared);
        child.endsWord = false;
        child.children = new Map([[rest.label.charCodeAt(0), rest]]);
      }
      node = child;
    }
    node.endsWord = true;
  }

  /** Where the longest word that starts at `start` ends, if one does. */
  endOfWordAt(text: string, start: number): number | undefined {
    let end: number | undefined;
    let at = start;
    let node = this.#root.children?.get(text.charCodeAt(at));
    while (node && text.startsWith(node.label, at)) {
      at += node.label.length;
      if (node.endsWord) end = at;
      node = node.children?.get(text.charCodeAt(at));
    }
    return end;
  }
}
