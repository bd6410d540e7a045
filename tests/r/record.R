# Record base R's answers on random inputs: Rscript record.R SEED CASES > answers.jsonl
# Doubles travel as hexadecimal text, so no bit is lost.
arguments <- as.integer(commandArgs(TRUE))
set.seed(arguments[1])
options(width = 80, digits = 7)
icuSetCollate(locale = "en_US")
hex <- function(x) I(ifelse(is.na(x), "nan", sprintf("%a", x)))
emit <- function(...) cat(jsonlite::toJSON(list(...), auto_unbox = TRUE, null = "null"), "\n", sep = "")
shown <- function(...) paste(capture.output(print(...)), collapse = "\n")
pick <- function(x) x[[sample.int(length(x), 1)]]

numbers <- function(n, gaps = TRUE) {
  x <- switch(sample(7, 1),
    rnorm(n) * 10^sample(-8:12, 1),
    round(rnorm(n) * 10^sample(0:5, 1), sample(0:4, 1)),
    (sample(2000, n, TRUE) - 0.5) / 10^sample(0:4, 1),
    10^sample(-6:9, n, TRUE) * (1 - pick(c(0, 10^-(1:9))) * runif(n)),
    rexp(n) * 10^sample(-5:8, n, TRUE),
    sample(-3:9, n, TRUE) * 10^sample(-5:6, 1),
    rnorm(n) * 10^sample(-120:120, 1))
  if (gaps && runif(1) < 0.2) x[sample(n, 1)] <- pick(c(NA, Inf, -Inf, 0))
  x
}
words <- function(n, from = c(letters, letters, "a", "e", "i", "o", LETTERS[1:8], 1:3, " ", " ", " ", ".", "_")) {
  vapply(seq_len(n), function(i) paste(sample(from, sample(12, 1), TRUE), collapse = ""), "")
}

for (case in seq_len(arguments[2])) {
  x <- numbers(sample(6, 1))
  digits <- sample(c(1:7, 7, 10, 15), 1)
  nsmall <- pick(c(0, 0, 2, 4))
  emit(kind = "format", x = hex(x), digits = digits, nsmall = nsmall,
       want = I(format(x, digits = digits, nsmall = nsmall)),
       each = I(vapply(x, format, "", digits = digits, nsmall = nsmall)))
  emit(kind = "signif", x = hex(x), digits = digits, want = hex(signif(x, digits)))
  digits <- sample(-3:9, 1)
  emit(kind = "round", x = hex(x), digits = digits, want = hex(round(x, digits)))

  x <- numbers(sample(30, 1))
  probs <- c(0, 0.25, 0.1, runif(2), 1)
  emit(kind = "quantile", x = hex(x), probs = hex(probs), want = hex(quantile(x, probs, TRUE, FALSE)))
  emit(kind = "vector", x = hex(x), want = shown(x))
  x <- numbers(sample(2:30, 1), FALSE)
  if (runif(1) < 0.3) x <- x - mean(x)
  if (runif(1) < 0.2) x[1] <- NA
  emit(kind = "summary", x = hex(x), want = shown(summary(x)), rounded = shown(summary(x, digits = 4)))

  labels <- words(length(x))
  emit(kind = "named", x = hex(x), names = I(labels), want = shown(setNames(x, labels)))
  emit(kind = "strings", labels = I(labels), want = shown(labels))
  labels <- c(labels, paste0(labels[1], words(2)))
  least <- sample(6, 1)
  emit(kind = "abbreviate", labels = I(labels), minlength = least, want = I(unname(abbreviate(labels, least))))
  labels <- words(12, sample(strsplit("aAbBeEoOzZ019 _-.,<>=+()[]/&$%\u00e9\u00c9\u00e8\u00f6\u00f8\u00e5", "")[[1]], 4))
  emit(kind = "sort", labels = I(labels), want = I(sort(labels)))

  rows <- sample(c(1:3, 9:10), 1)
  columns <- lapply(seq_len(sample(9, 1)), function(i) numbers(rows))
  row_names <- if (runif(1) < 0.6) I(make.unique(words(rows)))
  column_names <- make.unique(words(length(columns)))
  named <- runif(1) < 0.6
  emit(kind = "matrix", columns = lapply(columns, hex), rows = row_names, names = if (named) I(column_names),
       want = shown(matrix(unlist(columns), rows, dimnames = list(row_names, if (named) column_names))))
  labels <- words(rows)
  labels[runif(rows) < 0.1] <- NA
  frame <- data.frame(setNames(columns, column_names), Label = labels, Count = 100000L * seq_len(rows),
                      row.names = row_names, check.names = FALSE)
  emit(kind = "frame", columns = lapply(columns, hex), rows = I(rownames(frame)), names = I(column_names),
       labels = I(labels), want = shown(frame))
}
