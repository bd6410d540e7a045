# Run each line of standard input, which is R code in a quoted string, and say when it is done.
read_table <- function(path, rows, levels) {
  source <- file(path, "rb")
  on.exit(close(source))
  list2DF(lapply(levels, function(labels) {
    values <- readBin(source, "double", rows)
    if (is.null(labels)) replace(values, is.nan(values), NA) else factor(values, seq_along(labels) - 1, labels)
  }))
}

error <- function(predicted) {
  if (is.factor(test$y)) mean(as.character(predicted) != test$y) else mean((predicted - test$y)^2)
}

.requests <- file("stdin", "r")
while (length(.line <- readLines(.requests, 1))) {
  eval(str2expression(str2lang(.line)))
  cat("\n<done>\n")
  flush(stdout())
}
