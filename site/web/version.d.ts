/** The build fills this in. */
declare const VERSION: string;
