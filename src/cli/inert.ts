/** Names and messages are other people's text, which must not steer the terminal or pass for lines of ours. */
export function inert(text: string, margin: string): string {
  return text.replaceAll(/\p{Cc}/gu, (character) => (character === '\n' ? `\n${margin}` : '\ufffd'));
}
