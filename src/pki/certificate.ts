/** A certificate and its private key, in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}
