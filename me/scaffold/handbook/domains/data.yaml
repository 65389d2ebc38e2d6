about: Querying, converting and summarising data
strong: [csv, dataset, sql, dataframe, spreadsheet, plot, aggregate, analyze, analyse, statistics, parquet,
  how many rows, rows in, histogram, median, per month, pandas, correlation, group by]
weak: [data, query, column, rows, table, json, database, average, chart, total, convert, count, how many, sum, percent,
  export, records]
slots: {input: path, source: url}
guidance: Look at the first rows and the columns first. Compute every figure with a program, and leave the input as it is.
